"""Figures that the reports of studies and of uploaded tables both compute."""
