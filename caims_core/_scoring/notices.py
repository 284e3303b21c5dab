"""What every result, or every result of some judge, has to say about itself."""

DISCLAIMER = (
    "CAIMS scores are behavioural proxies: they describe text, as one judge read it. They do not "
    "measure consciousness, sentience or understanding."
)
MOCK_CAVEAT = "MOCK judge: the numbers are made up and say nothing about the response."
LOCAL_CAVEAT = (
    "Small local judge. Use it only to compare answers to the same question. It rewards invented "
    "citations and self-praise and can punish honest hedging. Sub-scores are not independent. Not "
    "comparable with other judges."
)
NO_FINDINGS_CAVEAT = "The local judge answers only yes or no, so it gives no findings."
TONE_CAVEAT = (
    "Tone is experimental. It describes the text, not a feeling, and never moves the score."
)
NO_QUESTION_CAVEAT = "There was no question, so the judge had to guess what was asked."
NO_TEXT_CAVEAT = "The judged text and the judge's explanation were not kept."
