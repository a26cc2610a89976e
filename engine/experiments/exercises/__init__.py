"""The questions and tasks of lessons. Their answers and conditions are data, evaluated on finished runs."""
