{% autoescape off %}# Repeats the main tests of {{ results.study }} ({{ results.mode }} testers), and compares each p with results.json.
# In this folder: Rscript analysis.R
# Depending on the methods, it needs lmerTest, survival and clubSandwich.
options(contrasts = c("contr.sum", "contr.sum"), width = 200)

read_outcome <- function(file, factors) {
  d <- read.csv(file, colClasses = "character", na.strings = character(), encoding = "UTF-8")
  for (name in names(d)) {
    text <- sub("^'", "", d[[name]]) # the apostrophe keeps spreadsheets from running a text
    if (name %in% c("participant", "item", names(factors))) {
      d[[name]] <- droplevels(factor(text, if (length(factors[[name]])) factors[[name]] else unique(text)))
    } else {
      d[[name]] <- as.numeric(text)
    }
  }
  na.omit(d)
}

# One row for each person and condition.
means <- function(d, by) {
  d$value <- ave(d$value, interaction(d[by], drop = TRUE))
  d[!duplicated(d[by]), ]
}

wide <- function(d, condition) tapply(d$value, list(d$participant, condition), mean)

mcnemar <- function(w) binom.test(sum(w[, 2] > w[, 1]), sum(w[, 2] != w[, 1]))$p.value

column <- function(table, name) setNames(table[[name]], rownames(table))

# An attempt that was not finished counts as the slowest, for its item if anybody finished that.
unfinished_slowest <- function(d) {
  item <- if (is.null(d$item)) rep(1, nrow(d)) else d$item
  slowest <- ifelse(ave(d$event, item) > 0, ave(d$value, item, FUN = max), max(d$value))
  transform(d, value = ifelse(event == 1, value, slowest))
}

control <- function() lme4::lmerControl("bobyqa", check.conv.singular = "ignore")

mixed <- function(formula, d) column(anova(lmerTest::lmer(formula, d, control = control())), "Pr(>F)")

larger <- function(p, other) pmax(p, other[names(p)], na.rm = TRUE)

# Whitens the columns of `data`, of which the first is the outcome, by an unstructured covariance.
whiten_freely <- function(data, person, condition) {
  rows <- order(person, condition)
  frame <- data.frame(y = data[, 1], x = I(data[, -1]), person, condition)[rows, ]
  fit <- nlme::gls(
    y ~ 0 + x, frame, nlme::corSymm(form = ~ condition | person), nlme::varIdent(form = ~ 1 | condition),
    method = "ML", control = list(apVar = FALSE)
  )
  covariance <- nlme::getVarCov(fit, individual = names(which.max(table(person))))
  for (i in split(rows, person[rows])) {
    data[i, ] <- solve(t(chol(covariance[condition[i], condition[i]])), data[i, , drop = FALSE])
  }
  data
}

# The ANOVA-type F (Brunner, Dette and Munk 1997) on a CR2 covariance by person (Bell and McCaffrey 2002),
# with Welch-type degrees of freedom over the groups. It takes one mean for each combination of `by`.
robust <- function(formula, d, by, between, has_waves) {
  formula <- terms(formula, keep.order = TRUE)
  orthonormal <- function(f) apply(contr.helmert(nlevels(f)), 2, function(x) x / sqrt(sum(x^2)))
  x <- model.matrix(formula, d, lapply(Filter(is.factor, d[all.vars(formula)]), orthonormal))
  term <- c("", attr(formula, "term.labels"))[attr(x, "assign") + 1]
  first <- !duplicated(d[by])
  data <- apply(cbind(d$value, x), 2, ave, interaction(d[by], drop = TRUE))[first, ]
  kept <- with(qr(data[, -1]), sort(pivot[seq_len(rank)]))
  data <- data[, c(1, kept + 1)]
  term <- term[kept]
  person <- d$participant[first]
  group <- interaction(cbind(all = 1, d[between]))[match(levels(person), d$participant)]
  condition <- as.integer(interaction(cbind(all = 1, d[by[-1]]), drop = TRUE))[first]
  complete <- sum(table(person) == max(condition))
  if (has_waves && complete < nlevels(person) && complete >= nlevels(group) + max(condition) + 5) {
    data <- whiten_freely(data, person, condition)
  } else if (anyDuplicated(person)) { # whiten by a model with an intercept for each person
    ratio <- lme4::getME(lme4::lmer(data[, 1] ~ 0 + data[, -1] + (1 | person), control = control()), "theta")^2
    removed <- 1 - 1 / sqrt(1 + ratio * ave(data[, 1], person, FUN = length))
    data <- data - removed * apply(data, 2, ave, person)
  }
  x <- data[, -1]
  fit <- lm(data[, 1] ~ 0 + x)
  influences <- t(clubSandwich::vcovCR(fit, person, "CR2", form = "estfun"))
  loads <- rowsum((x %*% solve(crossprod(x)))^2, person)
  sapply(setNames(nm = setdiff(term, "")), function(name) {
    u <- influences[, term == name, drop = FALSE]
    w <- rowSums(loads[, term == name, drop = FALSE])
    uncertainty <- sapply(split(seq_along(w), group, drop = TRUE), function(i) {
      sum(crossprod(u[i, , drop = FALSE])^2) / max(sum(w[i])^2 / sum(w[i]^2) - 1, 1)
    })
    v <- sum(u^2)
    pf(sum(coef(fit)[term == name]^2) / v, v^2 / sum(crossprod(u)^2), v^2 / sum(uncertainty), lower.tail = FALSE)
  })
}

# Type III Wald tests: chi-square, or with df, Hotelling's F.
wald <- function(model, formula, d, covariance = vcov(model), df = Inf) {
  x <- model.matrix(formula, d)
  labels <- attr(terms(formula), "term.labels")
  sapply(setNames(seq_along(labels), labels), function(term) {
    columns <- colnames(x)[attr(x, "assign") == term]
    q <- length(columns)
    b <- coef(model)[columns]
    f <- drop(b %*% solve(as.matrix(covariance)[columns, columns], b)) / q
    pf(if (is.finite(df)) f * (df - q + 1) / df else f, q, df - q + 1, lower.tail = FALSE)
  })
}

gee <- function(formula, d, df) {
  model <- glm(formula, quasibinomial, d)
  wald(model, formula, d, clubSandwich::vcovCR(model, d$participant, "CR3"), df)
}

compared <- NULL
check <- function(outcome, ours, holm, p) {
  is_checked <- !is.null(p)
  in_r <- if (!is_checked) ours else if (length(p) == 1) p else p[names(ours)]
  compared <<- rbind(compared, data.frame(
    outcome, term = names(ours), report = ours, R = in_r, is_checked,
    holm = if (length(holm)) unname(holm[names(ours)]) else NA, row.names = NULL
  ))
}
{% for each in blocks %}
# {{ each.method }}
d <- read_outcome({{ each.file }}, list({{ each.factors }})){% if each.has_unfinished %}
d <- unfinished_slowest(d){% endif %}{% if each.is_logged %}
d$value <- log(d$value){% endif %}{% if each.is_averaged %}
d <- means(d, c({{ each.by }})){% endif %}
p <- {{ each.call|default:"NULL # R has no counterpart, so the report's p is taken over" }}
check({{ each.name }}, ours = c({{ each.expected }}), holm = c({{ each.holm }}), p)
{% endfor %}
if (is.null(compared)) {
  cat("The report has no test to repeat.\n")
  quit()
}

# Holm's correction. The p of lists side by side, choices and rankings is the report's. A test that could not
# be made is 1.
planned <- !is.na(compared$holm)
family <- c(compared$R[planned], c({{ p_values }}))
family <- c(family, rep(1, {{ results.holm_family_size }} - length(family)))
compared$holm_R <- NA
compared$holm_R[planned] <- p.adjust(family, "holm")[seq_len(sum(planned))]

# Two optimisers stop at slightly different places, which matters least where p is tiny or large.
close <- function(a, b) !is.na(b) & (abs(a - b) < 1e-6 | abs(log(a / b)) < 0.02)
agrees <- close(compared$report, compared$R) & (!planned | close(compared$holm, compared$holm_R))
compared$verdict <- ifelse(!compared$is_checked, "not checked", ifelse(agrees, "agrees", "DIFFERS"))
print(compared[names(compared) != "is_checked"], digits = 5, row.names = FALSE)
cat(sprintf("%d of %d checked tests agree.\n", sum(agrees & compared$is_checked), sum(compared$is_checked)))
if (!all(agrees) && !interactive()) quit(status = 1)
{% endautoescape %}
