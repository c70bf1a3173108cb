"""The learners under scikit-learn's conventions. Only its base classes and checks are used."""
