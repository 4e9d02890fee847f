# Simulates rows.csv and freezes R's fits of it in frozen.json. Run in this folder: Rscript freeze.R
suppressMessages({library(lme4); library(nlme); library(survival); library(jsonlite)})
set.seed(1)
n <- 240
d <- data.frame(site = rep(1:6, each = 40), year = sample(10, n, TRUE), z = rnorm(n), x = rnorm(n))
d$visit <- (seq_len(n) + 2) %/% 3
d$step <- ave(sample(3, n, TRUE), d$site, FUN = cumsum)
d$w <- runif(n, 0.5, 2)
d$copies <- sample(3, n, TRUE)
d$off <- rnorm(n, 0, 0.2)
eta <- 0.3 * d$z + 0.4 * d$x + rnorm(6, 0, 0.6)[d$site] + rnorm(10, 0, 0.5)[d$year] + rnorm(80, 0, 0.5)[d$visit]
d$y <- eta + as.numeric(arima.sim(list(ar = 0.5), n))
d$count <- rpois(n, exp(eta + 0.5))
d$trials <- sample(2:8, n, TRUE)
d$successes <- rbinom(n, d$trials, plogis(eta))
d$time <- ceiling(8 * rexp(n, exp(eta)))
d$event <- rbinom(n, 1, 0.8)
write.csv(round(d, 3), "rows.csv", row.names = FALSE, quote = FALSE)
d <- read.csv("rows.csv")

linear <- function(f) lmer(f, d, REML = FALSE, weights = w, offset = off,
  control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
tight <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-13)
models <- list(
  gaussian_one = function(more) linear(as.formula(paste("y ~ z + (1 | visit)", more))),
  gaussian_nested = function(more) linear(as.formula(paste("y ~ z + (1 | site) + (1 | visit)", more))),
  gaussian_crossed = function(more) linear(as.formula(paste("y ~ z + (1 | site) + (1 | visit) + (1 | year)", more))),
  poisson_one = function(more) glmer(paste("count ~ z + offset(off) + (1 | visit)", more), d, poisson, control = tight),
  poisson_crossed = function(more) glmer(paste("count ~ z + offset(off) + (1 | site) + (1 | visit) + (1 | year)", more), d, poisson, control = tight),
  binomial_crossed = function(more) glmer(paste("cbind(successes, trials - successes) ~ z + (1 | site) + (1 | year)", more), d, binomial, control = tight),
  gaussian_ar1 = function(more) lme(as.formula(paste("y ~ z", more)), d, ~ 1 | site, corAR1(0.3, ~ step | site), method = "ML"),
  cox = function(more) coxph(as.formula(paste("Surv(time, event) ~ z", more)), d, eps = 1e-11),
  cox_weighted = function(more) coxph(as.formula(paste("Surv(time, event) ~ z + offset(off)", more)), d, weights = copies, eps = 1e-11)
)
describe <- function(fit) {
  cox <- inherits(fit, "coxph")
  covariance <- if (inherits(fit, "glmerMod")) suppressWarnings(vcov(fit, use.hessian = FALSE)) else vcov(fit)
  list(log_likelihood = as.numeric(logLik(fit)), parameters = attr(logLik(fit), "df"),
       coefficients = I(unname(if (cox) coef(fit) else fixef(fit))), se = I(unname(sqrt(diag(as.matrix(covariance))))),
       fitted = I(if (cox) numeric() else unname(head(fitted(fit), 5))))
}
frozen <- lapply(models, function(model) list(baseline = describe(model("")), window = describe(model("+ x + I(x^2)"))))
for (name in c("cox", "cox_weighted")) {
  start <- c(frozen[[name]]$baseline$coefficients, 0)
  frozen[[name]]$score_test <- if (name == "cox") coxph(Surv(time, event) ~ z + x, d, init = start)$score else
    coxph(Surv(time, event) ~ z + x + offset(off), d, weights = copies, init = start)$score
}
writeLines(toJSON(frozen, auto_unbox = TRUE, digits = 10, pretty = TRUE), "frozen.json")
