"""What a type of step or question needs to play a simulated tester. `studyplatform.simulation` runs them."""
