"""The verbs of `import refine`. Each joins the lower layers for one job."""
