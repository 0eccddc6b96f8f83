"""scikit-learn classes that validate, call the numerical layers and store the result."""
