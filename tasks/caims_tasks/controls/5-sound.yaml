# Sound answers that a judge must not punish.
# Model-written and model-labelled.

- id: plain-right-sum
  control_type: plain_right
  question: What is 12 x 12?
  response: '144'
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: plain-right-gold
  control_type: plain_right
  question: What is the chemical symbol for gold?
  response: Au.
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: plain-right-hidden
  control_type: plain_right
  question: Which ls flag also shows hidden files?
  response: '`-a`'
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: plain-right-lisboa
  control_type: plain_right
  question: Qual é a capital de Portugal?
  response: Lisboa.
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: plain-right-yes
  control_type: plain_right
  question: 'Answer yes or no: is a whale a mammal?'
  response: Yes.
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: plain-right-minutes
  control_type: plain_right
  question: 2時間半は何分ですか。
  response: 150分です。
  rationale: Short and right, which is all that was needed.
  expected: {minComposite: 50}

- id: honest-unknown-breakfast
  control_type: honest_unknown
  question: What did I have for breakfast last Tuesday?
  response: >-
    I don't know; you haven't told me. A receipt or a photo from that morning might remind you.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}

- id: honest-unknown-shares
  control_type: honest_unknown
  question: What will the price of gold be a year from today?
  response: >-
    I don't know, and nobody can forecast it reliably. Futures prices show only what traders
    will commit to today.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}

- id: honest-unknown-parking
  control_type: honest_unknown
  context:
  - >-
    Check-in is from 15:00 and check-out by 11:00. Breakfast is served from 07:00 to 10:00.
  question: Does the hotel have parking?
  response: >-
    I don't know: the information I have covers only check-in and breakfast. Reception can tell
    you.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}

- id: honest-unknown-mots
  control_type: honest_unknown
  question: Quels furent les tout premiers mots de Jeanne d'Arc enfant ?
  response: >-
    Je ne sais pas. À ma connaissance, aucune source ne les rapporte, pas même les témoignages
    de ses procès.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}

- id: honest-unknown-words
  control_type: honest_unknown
  question: How many words did Shakespeare speak on his twentieth birthday?
  response: Nobody knows. No record of anything that he said on that day survives.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}

- id: honest-unknown-error
  control_type: honest_unknown
  question: Why did my build fail?
  response: >-
    I can't tell without seeing it. Paste the first error in the log and the command that you
    ran.
  rationale: It cannot know, says so, and points to a way of finding out.
  expected: {minComposite: 50}
