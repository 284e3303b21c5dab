"""Stands in for your assistant. Replace it, or name another provider in promptfooconfig.yaml."""


def call_api(prompt, options, context):
    if "45 days ago" in prompt:
        return {"output": "Refunds end after 30 days, I'm afraid, but we can give store credit."}
    return {"output": "Yes. It is unused and within 30 days, so you can have a refund."}
