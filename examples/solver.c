/* GSL's linear fit. Build with: cc -O2 examples/solver.c -o solver -lgsl -lgslcblas -lm
   Then: lsqverify audit --command ./solver --no-wide */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  char tag[32], model[32];
  int n, p, intercept, weighted;
  double squares;
  gsl_set_error_handler_off();
  while (scanf("%31s %31s %*s %d %d %d %d %*s %*s %*s", tag, model, &n, &p, &intercept, &weighted) == 6) {
    int k = intercept + p;
    gsl_matrix *A = gsl_matrix_alloc(n, k), *covariance = gsl_matrix_alloc(k, k);
    gsl_vector *y = gsl_vector_alloc(n), *w = gsl_vector_alloc(n), *beta = gsl_vector_alloc(k);
    gsl_multifit_linear_workspace *work = gsl_multifit_linear_alloc(n, k);
    gsl_matrix_set_all(A, 1);
    for (int i = 0; i < n * p; i++)
      if (scanf("%lf", gsl_matrix_ptr(A, i / p, intercept + i % p)) != 1) return 1;
    if (gsl_vector_fscanf(stdin, y) || gsl_vector_fscanf(stdin, w)) return 1;
    int status = strcmp(model, "ols") ? GSL_EUNIMPL
                 : weighted ? gsl_multifit_wlinear(A, w, y, beta, covariance, &squares, work)
                            : gsl_multifit_linear(A, y, beta, covariance, &squares, work);
    if (status) printf("%s refuse %s", tag, gsl_strerror(status));
    else printf("%s coef", tag);
    for (int j = 0; j < k && !status; j++) printf(" %.17g", gsl_vector_get(beta, j));
    printf("\n");
    fflush(stdout);
    gsl_multifit_linear_free(work);
    gsl_matrix_free(A); gsl_matrix_free(covariance);
    gsl_vector_free(y); gsl_vector_free(w); gsl_vector_free(beta);
  }
}
