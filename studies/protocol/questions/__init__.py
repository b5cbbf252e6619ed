"""The specs of questions and questionnaires."""
