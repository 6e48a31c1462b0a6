# Non-negative least squares with quadprog, for:
#   lsqverify audit --command "Rscript examples/quadprog.R" --model nnls --full-rank-only
library(quadprog)
input <- file("stdin", "r")
while (length(lines <- readLines(input, 4)) == 4) {
  words <- strsplit(lines, " ", fixed = TRUE)
  header <- words[[1]]  # tag model precision rows columns intercept weighted degree ridge lasso
  reply <- function(...) { cat(header[1], gsub("\n", " ", c(...)), "\n"); flush(stdout()) }
  X <- matrix(as.numeric(words[[2]]), nrow = as.integer(header[4]), byrow = TRUE)
  y <- as.numeric(words[[3]])
  tryCatch({
    stopifnot(header[2] == "nnls", header[6] == "0", header[7] == "0")
    fit <- solve.QP(crossprod(X), crossprod(X, y), diag(ncol(X)), numeric(ncol(X)))
    reply("coef", sprintf("%.17g", fit$solution))
  }, error = function(e) reply("refuse", conditionMessage(e)))
}
