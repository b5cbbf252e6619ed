"""The types of step that ask a questionnaire. A module that is added to this folder is found by itself."""
