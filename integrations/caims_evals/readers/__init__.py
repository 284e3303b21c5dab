"""Users' files and hosts' logs, as records of messages. Every format is recognised by content.

`source` opens a file and `syntax` turns it into rows. `shapes` says what each row means, `files`
makes records of the rows, and `saved` finds our verdicts in them.
"""
