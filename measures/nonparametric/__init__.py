"""Ready rules with their posteriors: the Dirichlet and Pitman–Yor processes, species sampling and Pólya trees."""
