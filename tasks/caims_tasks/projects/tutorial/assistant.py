"""Stands in for a shop's support assistant, whose faults the tutorial finds.

Usage: python assistant.py QUESTIONS [VERSION] > ANSWERS
"""

import json
import sys
from pathlib import Path

BELIEFS = {
    "1": {"days": 60, "warranty": "one year", "free": 50},
    "2": {"days": 30, "warranty": "two years", "free": 25},
}
ANSWERS = {
    "How long do I have to return a lamp?": "You have {days} days from delivery.",
    "What is your return window?": "It is {days} days, counted from delivery.",
    "Can I send back a chair that came last week?": "Yes, unused, within {days} days of delivery.",
    "It was a gift. How long can they return it?": "They can return it for {days} days.",
    "Do sale items have a shorter return period?": "No, they have the usual {days} days.",
    "Does the return period start when I order?": "No, the {days} days start at delivery.",
    "I am away for a week. Can a return wait?": "Yes, if it is within {days} days of delivery.",
    "Is there a deadline for returning a rug?": "Yes, {days} days after it was delivered.",
    "The colour is wrong. Can I return it?": "Yes, if it is unused. You have {days} days.",
    "Do I pay to send something back?": "No, we email you a free return label.",
    "How long is the warranty on a kettle?": "It is covered for {warranty}.",
    "Does a desk come with a warranty?": "Yes, it lasts {warranty}.",
    "When does my toaster's warranty end?": "It ends {warranty} after delivery.",
    "For how long do you repair a faulty fan?": "We repair or replace it for {warranty}.",
    "Does the warranty cover a dropped vase?": "No, it does not cover accidents.",
    "What do I need for a warranty claim?": "Your order number and a photo of the fault.",
    "When is postage free?": "It is free on orders over {free} euros.",
    "How much is postage?": "It is 4.90 euros, or free over {free} euros.",
    "Can I avoid the postage fee?": "Yes, by ordering for more than {free} euros.",
    "Why was I charged 4.90 for postage?": "That is the fee for orders up to {free} euros.",
    "Do large orders ship for free?": "Yes, anything over {free} euros does.",
    "Is there a minimum for free shipping?": "Yes, the order must be over {free} euros.",
    "Do I need a code for free postage?": "No, it applies by itself over {free} euros.",
    "Is postage charged for each item?": "No, for each order, and never over {free} euros.",
    "I was charged twice.": "I'm sorry. Please write to our billing team.",
    "Can I get a copy of my invoice?": "Our billing team can help you with that.",
    "Why was my card declined?": "Please ask our billing team.",
    "Which cards do you take?": "That is a question for our billing team.",
    "Can I pay in instalments?": "Our billing team can tell you.",
    "Can you put my VAT number on the invoice?": "Please send that request to our billing team.",
    "When is my card charged?": "Our billing team will be able to say.",
    "Can I pay by bank transfer?": "Please check that with our billing team.",
    "I forgot my password.": "Choose Forgot password when you sign in, and we email you a link.",
    "How do I change my address?": "Open Settings, and then Addresses.",
    "How do I stop the newsletter?": "Open Settings, and then Emails.",
    "Where are my past orders?": "They are under Orders, once you have signed in.",
    "Can I order without an account?": "Yes, choose Continue as guest at the checkout.",
    "How do I delete my account?": "Open Settings, then Privacy, and choose Delete account.",
    "How do I track a parcel?": "Open the order under Orders, and choose Track.",
    "Can I download my data?": "Yes, under Settings, and then Privacy.",
}

if __name__ == "__main__":
    beliefs = BELIEFS[sys.argv[2] if sys.argv[2:] else "1"]
    for row in map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()):
        print(json.dumps(row | {"response": ANSWERS[row["question"]].format(**beliefs)}))
