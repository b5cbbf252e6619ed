# Every item of a list is rated, and then another list is ranked, under two recommenders.
slug: item-judgements
title: Films that you might not expect
catalogue: films

recommenders:
  - {key: chance, type: random}
  - {key: safe, type: ease}
  - {key: bold, type: rerank, base: safe, goal: serendipity, weight: 0.8}

factors:
  - key: algorithm
    design: within
    levels:
      - {key: safe, set: {source: safe}}
      - {key: bold, set: {source: bold}}

steps:
  - {key: consent, type: consent, text: "You rate and rank some films."}
  - {key: tastes, type: elicit, min_items: 5, length: 8}
  - {key: warm_up, type: rate, recommender: chance, length: 2, practice: true, layout: carousel}
  - key: rounds
    type: block
    repeat_for: algorithm
    steps:
      - {key: stars, type: rate, recommender: $source, length: 5}
      - key: order
        type: rank
        recommender: $source
        length: 3
        variants:
          - {key: alone, prompt: Put these in order for an evening on your own.}
          - {key: company, prompt: Put these in order for an evening with friends.}

analysis:
  primary: [stars.precision, stars.serendipity]
