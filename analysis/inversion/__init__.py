"""Tests of means and shares whose intervals hold exactly the values that they do not reject. No Django."""
