# R's lm, for: lsqverify audit --command "Rscript examples/solver.R"
input <- file("stdin", "r")
while (length(lines <- readLines(input, 4)) == 4) {
  words <- strsplit(lines, " ", fixed = TRUE)
  header <- words[[1]]  # tag model precision rows columns intercept weighted degree ridge lasso
  reply <- function(...) { cat(header[1], gsub("\n", " ", c(...)), "\n"); flush(stdout()) }
  X <- matrix(as.numeric(words[[2]]), nrow = as.integer(header[4]), byrow = TRUE)
  y <- as.numeric(words[[3]])
  w <- if (header[7] == "1") as.numeric(words[[4]])
  tryCatch(withCallingHandlers({
    stopifnot(header[2] %in% c("ols", "polynomial"))
    if (header[2] == "polynomial") X <- outer(X[, 1], seq_len(as.integer(header[8])), "^")
    if (header[6] == "1") X <- cbind(1, X)
    beta <- coef(lm(y ~ 0 + X, weights = w))
    beta[is.na(beta) & !is.nan(beta)] <- 0  # NA marks a column that lm left out
    reply("coef", sprintf("%.17g", beta))
  }, warning = function(e) { reply("warn", conditionMessage(e)); invokeRestart("muffleWarning") }),
  error = function(e) reply("refuse", conditionMessage(e)))
}
