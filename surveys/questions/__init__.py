"""The types of question. Each class reads its fields, serves its template and answers as a simulated tester.

A module that is added to this folder is found by itself.
"""
