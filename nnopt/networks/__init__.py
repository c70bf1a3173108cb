"""The Hopfield net and the elastic ring, which know nothing of problems."""
