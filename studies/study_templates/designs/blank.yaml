slug: template
title: A study
catalogue: films

steps:
  - {key: consent, type: consent, text: "Taking part is up to you, and you may stop whenever you like."}
