"""The launch check, which tries a draft's lists and power before money is spent on testers."""
