op: asinh
alias: arcsinh
extends: ../unary/_unary.yaml
doc: The inverse of sinh, accurate near 0 and finite for every finite x.
reference: numpy:arcsinh
