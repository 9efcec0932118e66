"""A shop's support desk as a web service. Start it with `python -m examples.support_desk`."""
