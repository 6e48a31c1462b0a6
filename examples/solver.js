// npm's ml-matrix and ml-regression. After `npm install ml-matrix ml-regression`:
//   lsqverify audit --command "node examples/solver.js solve" --intercept --full-rank-only
const { Matrix, solve } = require("ml-matrix");
const { MultivariateLinearRegression, PolynomialRegression, SimpleLinearRegression } = require("ml-regression");

const solvers = {  // Each returns the intercept first.
  solve: (X, y) => solve(X.map((row) => [1, ...row]), Matrix.columnVector(y)).to1DArray(),
  line: (X, y) => new SimpleLinearRegression(X.flat(), y).coefficients,
  polynomial: (X, y, degree) => new PolynomialRegression(X.flat(), y, degree).coefficients,
  multivariate(X, y) {
    const weights = new MultivariateLinearRegression(X, y.map((value) => [value])).weights.flat();
    return [weights.pop(), ...weights];
  },
};

const lines = [];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (lines.push(line.split(" ")) < 4) return;
  const [[tag, model, , , columns, intercept, weighted, degree], entries, y] = lines.splice(0);
  const X = y.map((_, i) => entries.slice(i * columns, (i + 1) * columns).map(Number));
  try {
    if (!["ols", "polynomial"].includes(model) || intercept !== "1" || weighted !== "0")
      throw new Error("only ols or a polynomial, with an intercept and no weights");
    const coef = solvers[process.argv[2]](X, y.map(Number), Number(degree));
    console.log(tag, "coef", coef.join(" ").replaceAll("Infinity", "inf"));
  } catch (error) {
    console.log(tag, "refuse", error.message);
  }
});
