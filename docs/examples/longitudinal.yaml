# Two sittings a week apart. The second list learns from the first sitting's ratings and choice.
slug: longitudinal
title: A film each week
catalogue: films

recommenders:
  - {key: factors, type: implicit_mf}

steps:
  - {key: consent, type: consent, text: "You choose a film today, and another in a week."}
  - {key: tastes, type: elicit, min_items: 5, length: 8}
  - {key: week_1, type: choose, recommender: factors, length: 6, layout: carousel}
  - {key: later, type: wave, after_days: 7, text: Welcome back.}
  - {key: week_2, type: choose, recommender: factors, length: 6, layout: carousel, feedback: true}
