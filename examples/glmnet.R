# glmnet's ridge. docs/protocol.md has the audit that goes with it.
suppressMessages(library(glmnet))
input <- file("stdin", "r")
while (length(lines <- readLines(input, 4)) == 4) {
  words <- strsplit(lines, " ", fixed = TRUE)
  header <- words[[1]]  # tag model precision rows columns intercept weighted degree ridge lasso
  reply <- function(...) { cat(header[1], gsub("\n", " ", c(...)), "\n"); flush(stdout()) }
  refuse <- function(e) reply("refuse", conditionMessage(e))
  X <- matrix(as.numeric(words[[2]]), nrow = as.integer(header[4]), byrow = TRUE)
  y <- as.numeric(words[[3]])
  tryCatch({
    stopifnot(header[2] == "ridge", header[6] == "1", header[7] == "0")
    # glmnet's ridge penalty is n * lambda / sd(y), with the sd taken over n.
    lambda <- as.numeric(header[9]) * sqrt(mean((y - mean(y))^2)) / length(y)
    fit <- glmnet(X, y, alpha = 0, lambda = lambda, standardize = FALSE, thresh = 1e-24)
    reply("coef", sprintf("%.17g", as.numeric(coef(fit))))
  }, error = refuse, warning = refuse)  # It warns, and returns zeros, if it does not converge.
}
