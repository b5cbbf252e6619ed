# Each tester sees two of three recommenders side by side, in a balanced order, and picks one.
slug: list-comparison
title: Two lists of films
catalogue: films

recommenders:
  - {key: by_items, type: item_knn}
  - {key: by_people, type: user_knn}
  - {key: by_factors, type: explicit_mf}

questionnaires:
  - key: contrast
    questions:
      - {key: appeal, type: versus, text: "Which list tempts you more?"}
      - {key: range, type: versus, text: "Which list covers more ground?"}

steps:
  - {key: consent, type: consent, text: "You rate some films, then compare two lists."}
  - {key: tastes, type: elicit, min_items: 5, length: 8, strategy: divisive, search: true}
  - key: pair
    type: compare
    between: [by_items, by_people, by_factors]
    length: 5
    among_most_rated: 200
    questionnaire: contrast
    question: Which list would you like more of?
