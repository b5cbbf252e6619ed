# Every type of question that a survey step can ask, with a follow-up, a matrix and a second language.
slug: questions
title: How you find films
catalogue: films

languages:
  - {key: en}
  - key: de
    texts:
      How you find films: Wie Sie Filme finden
      A few questions on your habits.: Ein paar Fragen zu Ihren Gewohnheiten.

questionnaires:
  - key: habits
    matrix: true
    constructs:
      - {key: browsing, title: Enjoying the search, method: sum, min_answered: 2}
    questions:
      - {key: fun, type: likert, construct: browsing, text: Looking for a film is half the fun.}
      - {key: reading, type: instructed, expected: [6]}
      - {key: chore, type: likert, construct: browsing, reversed: true, text: Picking a film is a chore.}
      - {key: mood, type: differential, text: "Searching leaves me:", labels: [drained, refreshed]}
      - key: sources
        type: multiple
        text: Where do you get ideas?
        shuffle: true
        options:
          - {key: friends, text: Friends}
          - {key: reviews, text: Reviews}
          - {key: apps, text: Suggestions in apps}
          - {key: other, text: Somewhere else, other: true}
          - {key: none, text: Nowhere, exclusive: true}
      - key: screen
        type: choice
        text: What do you mostly watch on?
        required: false
        options: [{key: tv, text: A television}, {key: phone, text: A phone}]
      - key: day
        type: dropdown
        text: When do you watch most?
        options: [{key: week, text: On weekdays}, {key: weekend, text: At the weekend}]
      - key: matters
        type: ranking
        text: What matters most in a film?
        options: [{key: story, text: The story}, {key: cast, text: The cast}, {key: length, text: The length}]
      - {key: share, type: slider, text: "What share of your films do you finish?", step: 10, labels: [None, All]}
      - {key: films, type: number, text: "How many did you see last month?", min: 0, whole: true, dont_remember: true}
      - {key: last, type: short_text, text: "Which was the last one?"}
      - key: why
        type: text
        text: What do you make of the suggestions in apps? Did one lead you to {answer:last}?
        required: false
        ask_again: true
        show_if: [{question: sources, one_of: [apps]}]

steps:
  - {key: consent, type: consent, text: A few questions on your habits.}
  - {key: habits, type: survey, questionnaire: habits}
