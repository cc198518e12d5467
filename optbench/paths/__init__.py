"""Each optimizer's path over the contours of the objective."""
