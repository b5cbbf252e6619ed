# Testers rate an item from its explanation, read its details, and rate it again.
slug: explanation-effectiveness
title: Judging a film from a few words
catalogue: films

recommenders:
  - {key: alike, type: content}

factors:
  - key: explanation
    design: between
    levels:
      - {key: crowd, title: Popularity, set: {style: popularity}}
      - {key: personal, title: Shared attributes, set: {style: attributes}}

steps:
  - {key: consent, type: consent, text: "You rate some films, then judge two more."}
  - {key: tastes, type: elicit, min_items: 5, length: 8, strategy: diverse}
  - {key: judge, type: reveal, recommender: alike, length: 2, explanation: $style}

analysis:
  primary: [judge.absolute_gap]
