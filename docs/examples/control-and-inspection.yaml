# Control over the profile, crossed with seeing why items were recommended.
slug: control-and-inspection
title: Steering your suggestions
catalogue: films

recommenders:
  - {key: near, type: item_knn}

factors:
  - key: control
    design: between
    levels:
      - {key: fixed, title: No control, set: {sliders: false, goal: none}}
      - {key: steered, title: Sliders, set: {sliders: true, goal: diversity}}
  - key: inspection
    design: between
    levels:
      - {key: opaque, title: No reasons, set: {reasons: false}}
      - {key: open, title: Reasons, set: {reasons: true}}

questionnaires:
  - {key: afterwards, library: [trust]}

steps:
  - {key: consent, type: consent, text: "You rate some films, then choose a few."}
  - {key: tastes, type: elicit, min_items: 5, length: 8}
  - key: how_to
    type: text
    show: $sliders
    title: You can steer the next list
    text: Move a slider, then press **Update the list**.
  - key: shortlist
    type: choose
    prompt: Which of these go on your watchlist?
    recommender: near
    length: 6
    min_choices: 2
    max_choices: 3
    profile_controls: $sliders
    goal_control: $goal
    explain: $reasons
    explanation: because
  - {key: opinion, type: survey, questionnaire: afterwards}

analysis:
  primary: [trust]
