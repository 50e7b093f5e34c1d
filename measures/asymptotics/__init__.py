"""Large-sample theory: maximum likelihood, information, and distances between measures."""
