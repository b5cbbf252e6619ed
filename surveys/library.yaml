# All of this wording is model-written and not yet validated. (R) marks a reversed question.
constructs:
  trust:
    title: Trust
    definition: Willingness to act on the recommendations without checking them.
    statements:
      - I would go with one of these suggestions without looking it up first.
      - Whatever made these suggestions seems to know what it is doing.
      - I would want a second opinion before following these suggestions. (R)
      - I expect that its next suggestions would be sound too.
    versus:
      - From which list would you take something without looking it up first?
      - Which list would you double-check more carefully? (R)
      - Whose next suggestions would you expect to be sounder?
  novelty:
    title: Novelty
    definition: How far the recommended items were unknown to the tester.
    statements:
      - Much of what was suggested was unknown to me until now.
      - I could have named most of these suggestions myself. (R)
      - These suggestions took me beyond the things I already knew about.
      - I had come across nearly all of these suggestions before. (R)
    versus:
      - In which list did you meet more names for the first time?
      - Which list could you more easily have written from memory? (R)
      - Which list reaches further past what you already knew about?
  serendipity:
    title: Serendipity
    definition: Finding recommended items that were both unexpected and welcome.
    statements:
      - Something I had not thought to look for turned out to appeal to me.
      - At least one suggestion felt like a lucky find.
      - A suggestion outside my usual taste made me want to try it.
      - Nothing here both caught me off guard and tempted me. (R)
    versus:
      - Which list held more lucky finds?
      - Which list did better at tempting you with something outside your usual taste?
      - Which list was shorter of things that both caught you off guard and appealed to you? (R)
  diversity:
    title: Diversity
    definition: How much the recommended items differed from one another.
    statements:
      - Going down the list, I kept meeting something of another kind.
      - After the first few, the suggestions felt like more of the same. (R)
      - It would be hard to sum up all of these suggestions with one label.
      - These suggestions all seemed cut from one cloth. (R)
    versus:
      - Which list would be harder to sum up with one label?
      - Which list felt more like the same thing over and over? (R)
      - Which list covers more ground?
  perceived_accuracy:
    title: Perceived accuracy
    definition: How well the recommended items seemed to fit the tester's taste.
    statements:
      - A friend who knows me well might have suggested these.
      - Most of these suggestions seemed meant for somebody else. (R)
      - I recognised my own taste in this list.
      - I would cross most of these off straight away. (R)
    versus:
      - Which list is closer to what a friend who knows you well would suggest?
      - From which list would you cross off more straight away? (R)
      - In which list do you recognise more of your own taste?
  satisfaction:
    title: Satisfaction
    definition: How content the tester was with the recommendations as a whole.
    statements:
      - Looking through these suggestions was time well spent.
      - I came away with what I had hoped for.
      - These suggestions left me feeling short-changed. (R)
      - All in all, this went well for me.
    versus:
      - Which list was more worth your time?
      - Which list left you feeling more short-changed? (R)
      - Which list came closer to what you had hoped for?
  transparency:
    title: Transparency
    definition: How well the tester felt they understood what led to the recommendations.
    statements:
      - I could tell somebody else how these suggestions came about.
      - The suggestions seemed to appear out of nowhere. (R)
      - I could trace the suggestions back to things that I had done here.
      - I could guess how the list would change if I had answered differently.
    versus:
      - For which list could you better tell somebody how it came about?
      - Which list seemed more to appear out of nowhere? (R)
      - Which list can you more easily trace back to what you did here?
  control:
    title: Control
    definition: How far the tester felt able to steer the recommendations.
    statements:
      - When I wanted different suggestions, there was something I could do about it.
      - The list went its own way whatever I did. (R)
      - I had a real say in what ended up in front of me.
      - I felt more like a passenger than the driver. (R)
  choice_difficulty:
    title: Choice difficulty
    definition: How hard it was to decide among the items on offer.
    statements:
      - I went back and forth for a while before I could settle.
      - My pick stood out almost at once. (R)
      - Weighing the options against each other wore me out.
      - Up to the end, I was torn.
    versus:
      - In which list would you go back and forth for longer before settling?
      - In which list does a pick stand out sooner? (R)
      - Which list's options are more tiring to weigh against each other?
  task_complexity:
    title: Task complexity
    definition: How much the task itself demanded, apart from the options on offer.
    statements:
      - The task made me keep several things in mind at once.
      - It took me a while to work out what was being asked of me.
      - I could have done this task with half my attention. (R)
      - There were many steps between starting and being done.
  interface_preference:
    title: Interface preference
    definition: How much the tester liked this way of presenting recommendations, whatever the items.
    statements:
      - Whatever was on it, I liked how this page was set out.
      - I wish that other sites laid out their suggestions like this.
      - The way the page was arranged kept getting in my way. (R)
      - Given the choice, I would switch to another layout. (R)
  intention_to_use:
    title: Intention to use
    definition: Whether the tester means to turn to such a recommender again.
    statements:
      - Next time I am stuck for an idea, I would come back here.
      - If this were available tomorrow, it would become one of my habits.
      - Once was enough for me. (R)
    versus:
      - To the maker of which list would you go back when stuck for an idea?
      - Which list's maker could you more easily do without? (R)
      - Which list would you rather get a new edition of each week?

questions:
  demographics:
    about: Age, gender, education and access needs. Each can be declined, and gender self-described.
    questions:
      - key: age_group
        type: choice
        text: Which age group are you in?
        options:
          - {key: under_18, text: Under 18}
          - {key: 18-24, text: 18 to 24}
          - {key: 25-34, text: 25 to 34}
          - {key: 35-44, text: 35 to 44}
          - {key: 45-54, text: 45 to 54}
          - {key: 55-64, text: 55 to 64}
          - {key: 65_up, text: 65 or older}
          - {key: unsaid, text: I would rather not say}
      - key: gender
        type: choice
        text: Which of these describes your gender?
        options:
          - {key: woman, text: Woman}
          - {key: man, text: Man}
          - {key: non_binary, text: Non-binary}
          - {key: own_words, text: I use another term, other: true}
          - {key: unsaid, text: I would rather not say}
      - key: education
        type: choice
        text: How far did your education go, up to now?
        options:
          - {key: basic, text: "Some school, or none"}
          - {key: secondary, text: Finished secondary school}
          - {key: vocational, text: A trade or vocational qualification}
          - {key: degree, text: A first university degree}
          - {key: postgraduate, text: A further university degree}
          - {key: unsaid, text: I would rather not say}
      - key: access_needs
        type: multiple
        text: Do you use any of these to get around websites?
        options:
          - {key: screen_reader, text: A screen reader}
          - {key: larger, text: Larger text or magnification}
          - {key: no_mouse, text: "A keyboard, switch or voice in place of a mouse or touch"}
          - {key: another, text: Something else, other: true}
          - {key: none, text: None of these, exclusive: true}
          - {key: unsaid, text: I would rather not say, exclusive: true}
