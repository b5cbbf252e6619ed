schema: 1
slug: trial
title: A trial
catalogue: small
languages: []
recommenders:
  - key: zz_crowd
    type: popular
  - key: zz_near
    type: item_knn
    neighbours: 100
    shrinkage: 10.0
factors:
  - key: algorithm
    title: ''
    design: between
    orders: williams
    levels:
      - key: zz_a
        title: ''
        set:
          source: zz_crowd
        weight: 1
      - key: zz_b
        title: ''
        set:
          source: zz_near
        weight: 1
  - key: explanation
    title: ''
    design: within
    orders: williams
    levels:
      - key: zz_off
        title: ''
        set:
          reasons: 'false'
        weight: 1
      - key: zz_on
        title: ''
        set:
          reasons: 'true'
        weight: 1
recruitment:
  target: 100
  hold_minutes: 30
  opens_at: ''
  closes_at: ''
  time_zone: UTC
  source:
    type: link
    completion_code: ''
    exits: []
    completion_url: ''
    id_parameter: ''
    keep: []
  eligibility: []
  quotas: []
  stratify_by: []
  exclude_studies: []
questionnaires:
  - key: about
    introduction: ''
    matrix: false
    shuffle: false
    library: []
    instruments: []
    constructs: []
    questions:
      - key: age
        type: number
        text: Age
        hint: ''
        required: true
        ask_again: false
        not_applicable: false
        dont_remember: false
        new_page: false
        check: none
        expected: []
        show_if: []
        min: 0
        max: 120
        whole: false
      - key: gender
        type: choice
        text: Gender
        hint: ''
        required: true
        ask_again: false
        not_applicable: false
        dont_remember: false
        new_page: false
        check: none
        expected: []
        show_if: []
        options:
          - key: woman
            text: Woman
            other: false
            exclusive: false
          - key: man
            text: Man
            other: false
            exclusive: false
          - key: unsaid
            text: Unsaid
            other: false
            exclusive: false
        shuffle: false
    derived: []
  - key: opinion
    introduction: ''
    matrix: false
    shuffle: false
    library: []
    instruments: []
    constructs:
      - key: ease
        title: Ease
        definition: ''
        origin: ''
        method: mean
        min_answered: 1
        score_from: null
        score_to: null
        includes: []
    questions:
      - key: easy
        type: likert
        text: Easy.
        hint: ''
        required: true
        ask_again: false
        not_applicable: false
        dont_remember: false
        new_page: false
        check: none
        expected: []
        show_if: []
        construct: ease
        reversed: false
        points: 5
        labels:
          - Strongly disagree
          - Disagree
          - Neither agree nor disagree
          - Agree
          - Strongly agree
      - key: hard
        type: likert
        text: Hard.
        hint: ''
        required: true
        ask_again: false
        not_applicable: false
        dont_remember: false
        new_page: false
        check: none
        expected: []
        show_if: []
        construct: ease
        reversed: true
        points: 5
        labels:
          - Strongly disagree
          - Disagree
          - Neither agree nor disagree
          - Agree
          - Strongly agree
      - key: comment
        type: text
        text: Anything else?
        hint: ''
        required: false
        ask_again: false
        not_applicable: false
        dont_remember: false
        new_page: false
        check: none
        expected: []
        show_if: []
        max_length: 10000
    derived: []
steps:
  - key: consent
    type: consent
    title: ''
    text: May we?
    show: true
    show_if: []
  - key: screener
    type: survey
    title: A few questions
    questionnaire: about
    screener: true
    for_each: none
    from_step: ''
    items: []
    max_items: 10
    shuffle_items: false
    show: true
    show_if: []
  - key: tastes
    type: elicit
    prompt: Rate the ones that you know
    scale: stars
    min_items: 3
    length: 6
    strategy: popular
    pool: 100
    search: false
    layout: list
    only: []
    show: true
    show_if: []
  - key: rounds
    type: block
    repeat_for:
      - explanation
    steps:
      - key: pick
        type: choose
        prompt: Pick one.
        explain: $reasons
        explanation: own
        explanation_template: ''
        among_most_rated: null
        only: []
        allow_repeats: false
        feedback: false
        practice: false
        show: true
        show_if: []
        variants: []
        recommender: $source
        length: 5
        min_choices: 1
        max_choices: null
        layout: list
        details_on_request: false
        allow_give_up: false
        time_limit_seconds: null
        profile_controls: false
        goal_control: none
        ranks: ''
        shuffle: false
        correct: []
      - key: opinion
        type: survey
        title: A few questions
        questionnaire: opinion
        screener: false
        for_each: none
        from_step: ''
        items: []
        max_items: 10
        shuffle_items: false
        show: true
        show_if: []
end:
  text: Study complete. Thank you.
  declined: You have chosen not to take part.
  screened_out: This study is looking for a different group of people, so it ends here for you.
  over_quota: 'The study is full: every place that you could have had is taken.'
  withdrawn: You have withdrawn from the study.
  missed: The time for the next part has passed, so the study ends here for you.
quality:
  min_seconds: 0
  min_percent_of_median: 33
  same_answers: 8
  max_hidden_seconds: 120
  honeypot: false
  exclude: []
privacy:
  contact: ''
  retention_days: null
analysis:
  question: ''
  primary: []
  covariates: []
  adjust_for_order: false
  interactions: false
  weight_to_quotas: false
  smallest_effect: 0.5
  power: 0.8
  seed: 0
  contrasts: []
  equivalence: []
  mediation: []
