# glmnet, in version 2 of the protocol, for:
#   lsqverify audit --command "Rscript examples/glmnet_v2.R" --protocol 2 --model ridge \
#     --intercept --standardize --penalty-scale glmnet --columns 2,20 --promised-digits 5
suppressMessages(library(glmnet))
threshold <- as.numeric(c(commandArgs(TRUE), 1e-24)[1])  # glmnet's own default is 1e-7
known <- c("X", "y", "w", "ridge", "lasso", "intercept", "standardize")
input <- file("stdin", "r")
while (length(header <- strsplit(readLines(input, 1), " ")) == 1) {
  header <- header[[1]]  # tag model precision lines
  given <- list(ridge = 0, lasso = 0)
  for (words in strsplit(readLines(input, as.integer(header[4])), " "))
    given[[words[1]]] <- matrix(as.numeric(words[-(1:3)]), as.integer(words[2]), byrow = TRUE)
  reply <- function(...) { cat(header[1], gsub("\n", " ", c(...)), "\n"); flush(stdout()) }
  refuse <- function(e) reply("refuse", conditionMessage(e))
  tryCatch({
    stopifnot(names(given) %in% known, length(given$ridge) == 1, length(given$lasso) == 1)
    lambda <- c(given$ridge + given$lasso)
    fit <- glmnet(given$X, given$y, weights = c(given$w), lambda = lambda,
                  alpha = if (lambda > 0) c(given$lasso) / lambda else 0,
                  intercept = given$intercept == 1, standardize = !is.null(given$standardize),
                  thresh = threshold)
    reply("coef", sprintf("%.17g", c(if (given$intercept == 1) fit$a0, as.numeric(fit$beta))))
  }, error = refuse, warning = refuse)  # It warns, and returns zeros, if it does not converge.
}
