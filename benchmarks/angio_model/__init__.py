"""How the shipped angiography model is trained."""
