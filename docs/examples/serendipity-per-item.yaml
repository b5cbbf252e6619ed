# Several statements on each of a few items. An item counts as serendipitous if it was both unexpected and liked.
slug: serendipity-per-item
title: Films that took you by surprise
catalogue: films

recommenders:
  - {key: near, type: item_knn}

questionnaires:
  - key: per_film
    matrix: true
    questions:
      - {key: unexpected, type: likert, points: 5, dont_remember: true, text: "I came upon {item} without looking for it."}
      - {key: liked, type: likert, points: 5, dont_remember: true, text: I was glad that I had watched it.}
    derived:
      - key: serendipitous
        title: Both unexpected and liked
        when: [{question: unexpected, min: 4}, {question: liked, min: 4}]
  - key: afterwards
    questions:
      - {key: sure, type: likert, text: "I look forward to {chosen:pick}."}

steps:
  - {key: consent, type: consent, text: "You rate some films, and say more about two of them."}
  - {key: tastes, type: elicit, min_items: 5, length: 8}
  - key: each_film
    type: survey
    title: Think back to this film
    questionnaire: per_film
    for_each: rated
    from_step: tastes
    max_items: 2
    shuffle_items: true
  - {key: pick, type: choose, recommender: near, length: 5}
  - {key: opinion, type: survey, questionnaire: afterwards}
