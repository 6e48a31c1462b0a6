// Eigen's pivoted QR. Build with: g++ -O2 -I/usr/include/eigen3 examples/solver.cpp -o solver
// Then: lsqverify audit --command ./solver
#include <Eigen/QR>
#include <iostream>

int main() {
  std::string tag, model, precision;
  int n, p, intercept, weighted, degree;
  double ridge, lasso;
  std::cout.precision(17);
  while (std::cin >> tag >> model >> precision >> n >> p >> intercept >> weighted >> degree >> ridge >> lasso) {
    Eigen::MatrixXd A = Eigen::MatrixXd::Ones(n, intercept + p);
    Eigen::VectorXd y(n), w(n);
    for (int i = 0; i < n * p; i++) std::cin >> A(i / p, intercept + i % p);
    for (double &value : y) std::cin >> value;
    for (double &value : w) std::cin >> value;
    if (model != "ols") { std::cout << tag << " refuse no " << model << " here" << std::endl; continue; }
    A = w.cwiseSqrt().asDiagonal() * A;
    Eigen::VectorXd beta = A.colPivHouseholderQr().solve(w.cwiseSqrt().cwiseProduct(y));
    std::cout << tag << " coef " << beta.transpose() << std::endl;
  }
}
