"""The types of step. Each class owns its page, its recording, its measures and its simulated tester.

A module that is added to this folder is found by itself.
"""
