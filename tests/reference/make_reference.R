# Recomputes the numbers of reference.json from reference_data.csv, keeping its descriptions and settings.
# Run it from this folder: Rscript make_reference.R [OUTPUT]
# Where R's optimisers stop varies a little: expect the stored numbers to about four significant figures.
suppressMessages({library(jsonlite); library(mgcv); library(sm); library(splines)})

reference <- read_json("reference.json", simplifyVector = TRUE)
all_months <- read.csv("reference_data.csv")
observed <- all_months[!is.na(all_months$y), ]
reference$n_months <- nrow(all_months)
reference$n_observed <- nrow(observed)
for (package in names(reference$versions)) {
  reference$versions[[package]] <- if (package == "R") R.version.string else format(packageVersion(package))
}

kernel_smooth <- function(case, x, ...) {
  smooth <- function(...) sm.regression(x, observed$y, h = case$h, nbins = 0, display = "none", verbose = 0, ...)
  weights <- function(at) sm.weight(x, at, case$h, options = sm.options_with(...))
  case$estimate <- as.vector(smooth(eval.points = case$eval_points, ...)$estimate)
  case$weights <- weights(case$eval_points)
  case$trace <- sum(diag(weights(x)))
  case$p_no_effect <- smooth(model = "no effect", ...)$p
  if (!is.null(case$p_linear)) case$p_linear <- smooth(model = "linear")$p
  case
}
sm.options_with <- function(period = NA) list(period = period, poly.index = if (is.na(period)) 1 else 0)
for (column in names(reference$sm_local_linear)) {
  reference$sm_local_linear[[column]] <- kernel_smooth(reference$sm_local_linear[[column]], observed[[column]])
}
reference$sm_periodic <- kernel_smooth(reference$sm_periodic, observed$month, period = 12)

rho_of <- function(fit) unname(coef(fit$modelStruct$corStruct, unconstrained = FALSE))
errors_of <- function(fit) as.list(sqrt(diag(vcov(fit))))
for (name in names(reference$nlme_gls)) {
  words <- strsplit(name, "_")[[1]]
  correlation <- get(words[1])(form = ~month_index)
  fit <- gls(y ~ srp + daph + temp + no3, observed, correlation = correlation, method = words[2])
  reference$nlme_gls[[name]][c("rho", "coef", "se", "sigma", "logLik")] <-
    list(rho_of(fit), as.list(coef(fit)), errors_of(fit), fit$sigma, as.numeric(logLik(fit)))
}

# The F test of the formula's last term.
nested_test <- function(name, formula) {
  fit <- gls(formula, observed, correlation = corAR1(form = ~month_index))
  test <- anova(fit, Terms = length(fit$parAssign))
  reference$nlme_nested_tests[[name]][c("rho", "F", "df", "p_plugin")] <<-
    list(rho_of(fit), test$`F-value`, c(test$numDF, fit$dims$N - fit$dims$p), test$`p-value`)
}
angle <- 2 * pi * observed$month / 12
harmonics <- cbind(sin(angle), cos(angle), sin(2 * angle), cos(2 * angle))
for (column in c("srp", "daph", "temp", "no3")) observed[[paste0(column, "_waves")]] <- observed[[column]] * harmonics
observed$srp_bends <- ns(observed$srp, 4)[, 1:3]
nested_test("additive_time_no_effect", y ~ factor(month) + ns(srp, 6) + ns(daph, 6) + ns(temp, 6) + ns(no3, 6) + ns(time, 4))
nested_test("additive_srp_linearity", y ~ factor(month) + ns(time, 6) + ns(daph, 6) + ns(temp, 6) + ns(no3, 6) + srp + srp_bends)
nested_test("varying_no3_constant", y ~ factor(month) + srp + srp_waves + daph + daph_waves + temp + temp_waves + no3 + no3_waves)

transfer <- function(name, response, drivers, ...) {
  fit <- arima(all_months[[response]], xreg = all_months[drivers], method = "ML", ...)
  reference$arima[[name]][c("coef", "se", "sigma2", "logLik", "nobs")] <<-
    list(as.list(coef(fit)), errors_of(fit), fit$sigma2, fit$loglik, fit$nobs)
}
transfer("model2", "y2", c("srp_lag4", "daph_lag1"), order = c(1, 0, 0))
transfer("model3", "y3", "temp_lag1", order = c(2, 0, 2), include.mean = FALSE,
         fixed = c(NA, NA, 0, NA, NA), transform.pars = FALSE)

cyclic <- gam(y ~ s(month, bs = "cc", k = 6, fx = TRUE), data = observed, knots = list(month = seq(0.5, 12.5, length = 6)))
by_month <- predict(cyclic, data.frame(month = 1:12), se.fit = TRUE)
reference$mgcv$cyclic_fixed[c("fit", "se")] <- lapply(by_month, as.vector)

mixed <- gamm(
  y ~ s(time, bs = "cr", k = 8) + s(month, bs = "cc", k = 10) + s(srp, bs = "cr", k = 8) + s(no3, bs = "cr", k = 8),
  data = observed, knots = list(month = c(0.5, 12.5)), correlation = corAR1(form = ~month_index), method = "REML"
)
terms <- predict(mixed$gam, data.frame(month = 1:12, time = 1995, srp = 2, no3 = 0), type = "terms", se.fit = TRUE)
smooths <- summary(mixed$gam)$s.table
reference$mgcv$gamm_ar1[c("rho", "month_term", "month_se", "edf", "p")] <- list(
  rho_of(mixed$lme), unname(terms$fit[, "s(month)"]), unname(terms$se.fit[, "s(month)"]),
  as.list(smooths[, "edf"]), as.list(smooths[, "p-value"])
)

# y is censored below 2.6 for five years and 2.9 after, above 3.9, and known to 0.5 in every tenth month.
limit <- ifelse(observed$month_index <= 60, 2.6, 2.9)
coarse <- observed$month_index %% 10 == 0
lower <- ifelse(observed$y < limit, NA, ifelse(observed$y > 3.9, 3.9, ifelse(coarse, floor(2 * observed$y) / 2, observed$y)))
upper <- ifelse(observed$y < limit, limit, ifelse(observed$y > 3.9, NA, ifelse(coarse, lower + 0.5, observed$y)))
tobit <- survival::survreg(survival::Surv(lower, upper, type = "interval2") ~ srp + daph + temp + no3, observed, dist = "gaussian")
reference$survreg <- list(lower = lower, upper = upper, coef = as.list(coef(tobit)), se = errors_of(tobit), sigma = tobit$scale)

write_json(reference, c(commandArgs(TRUE), "reference.json")[1], auto_unbox = TRUE, digits = NA, pretty = TRUE)
