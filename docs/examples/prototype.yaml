# An interface of your own in a frame. Serve prototype.html with: python -m http.server 8200
slug: prototype
title: One suggestion at a time
catalogue: films

recommenders:
  - {key: crowd, type: popular}

steps:
  - {key: consent, type: consent, text: You try a new way to pick a film.}
  - key: deck
    type: prototype
    prompt: Find a film that you would watch.
    url: http://127.0.0.1:8200/prototype.html
    height: 260
    recommender: crowd
    results:
      - {key: skipped, title: Films skipped}
