# Three named conditions: the top 5, the top 20, or 20 that reach far down the ranking.
slug: choice-overload
title: Choosing a film
catalogue: films

recommenders:
  - {key: factors, type: explicit_mf}

factors:
  - key: offer
    design: between
    levels:
      - {key: top_5, title: Top 5, set: {ranks: 1-5}}
      - {key: top_20, title: Top 20, set: {ranks: 1-20}}
      - {key: spread_20, title: Spread 20, set: {ranks: "1-5, 15-225/15"}}

questionnaires:
  - key: afterwards
    questions:
      - {key: torn, type: likert, text: I went back and forth before I could settle.}

steps:
  - {key: consent, type: consent, text: "You rate some films, then choose one."}
  - {key: tastes, type: elicit, min_items: 5, length: 8, scale: likes, layout: grid}
  - key: pick
    type: choose
    prompt: Choose one film to watch.
    recommender: factors
    ranks: $ranks
    shuffle: true
    layout: grid
    details_on_request: true
  - {key: opinion, type: survey, questionnaire: afterwards}

analysis:
  primary: [torn, pick.seconds]
