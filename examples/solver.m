% Octave's backslash, for: lsqverify audit --command "octave-cli --quiet examples/solver.m"
% The input is read as words, since fgetl waits for the character after the end of a line.
while ~isempty(tag = fscanf(stdin, "%s", 1))
  [model, precision] = fscanf(stdin, "%s %s", "C");
  [n, p, intercept, weighted, degree, ridge, lasso] = num2cell(fscanf(stdin, "%f", 7)){:};
  X = fscanf(stdin, "%f", [p, n])';  y = fscanf(stdin, "%f", n);  w = fscanf(stdin, "%f", n);
  if strcmp(precision, "float32"), X = single(X); y = single(y); w = single(w); end
  try
    assert(any(strcmp(model, {"ols", "ridge", "polynomial"})), "no %s here", model);
    if strcmp(model, "polynomial"), X = X .^ (1:degree); end
    A = sqrt(w) .* [ones(n, intercept), X];  b = sqrt(w) .* y;
    if ridge > 0, A = [A; zeros(p, intercept), sqrt(ridge) * eye(p)]; b = [b; zeros(p, 1)]; end
    lastwarn("");
    beta = A \ b;
    if ~isempty(lastwarn()), printf("%s warn %s\n", tag, lastwarn()); end
    printf("%s coef%s\n", tag, sprintf(" %.17g", beta));
  catch problem
    printf("%s refuse %s\n", tag, problem.message);
  end
  fflush(stdout);
end
