{% autoescape off %}# Repeats the main tests of {{ results.study }} ({{ results.mode }} testers), and compares each p with results.json.
# In this folder: Rscript analysis.R
# Depending on the methods, it needs lmerTest, ordinal, survival and clubSandwich.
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

type3 <- function(model) column(drop1(model, . ~ ., test = "F"), "Pr(>F)")

mixed <- function(formula, d) {
  control <- lme4::lmerControl("bobyqa", check.conv.singular = "ignore")
  column(anova(lmerTest::lmer(formula, d, control = control)), "Pr(>F)")
}

# Type III Wald tests: chi-square, or with df, Hotelling's F.
wald <- function(model, formula, d, covariance = vcov(model), df = Inf) {
  x <- model.matrix(formula, d)
  labels <- attr(terms(formula), "term.labels")
  sapply(setNames(seq_along(labels), labels), function(term) {
    own <- colnames(x)[attr(x, "assign") == term]
    q <- length(own)
    b <- coef(model)[own]
    f <- drop(b %*% solve(as.matrix(covariance)[own, own], b)) / q
    pf(if (is.finite(df)) f * (df - q + 1) / df else f, q, df - q + 1, lower.tail = FALSE)
  })
}

gee <- function(formula, d, df) {
  model <- glm(formula, quasibinomial, d)
  wald(model, formula, d, clubSandwich::vcovCR(model, d$participant, "CR3"), df)
}

found <- NULL
check <- function(outcome, ours, holm, p) {
  is_checked <- !is.null(p)
  in_r <- if (!is_checked) ours else if (length(p) == 1) p else p[names(ours)]
  found <<- rbind(found, data.frame(
    outcome, term = names(ours), report = ours, R = in_r, is_checked,
    holm = if (length(holm)) unname(holm[names(ours)]) else NA, row.names = NULL
  ))
}
{% for each in blocks %}
# {{ each.method }}
d <- read_outcome({{ each.file }}, list({{ each.factors }})){% if each.is_logged %}
d$value <- log(d$value){% endif %}{% if each.is_averaged %}
d <- means(d, c({{ each.by }})){% endif %}
p <- {{ each.call|default:"NULL # R has no counterpart, so the report's p is taken over" }}
check({{ each.name }}, ours = c({{ each.expected }}), holm = c({{ each.holm }}), p)
{% endfor %}
if (is.null(found)) {
  cat("The report has no test to repeat.\n")
  quit()
}

# Holm's correction. The p of lists side by side is the report's, and a test that could not be made is 1.
planned <- !is.na(found$holm)
family <- c(found$R[planned], c({{ p_values }}))
family <- c(family, rep(1, {{ results.holm_family_size }} - length(family)))
found$holm_R <- NA
found$holm_R[planned] <- p.adjust(family, "holm")[seq_len(sum(planned))]

# Two optimisers stop at slightly different places, which matters least where p is tiny or large.
close <- function(a, b) !is.na(b) & (abs(a - b) < 1e-6 | abs(log(a / b)) < 0.02)
agrees <- close(found$report, found$R) & (!planned | close(found$holm, found$holm_R))
found$verdict <- ifelse(!found$is_checked, "not checked", ifelse(agrees, "agrees", "DIFFERS"))
print(found[names(found) != "is_checked"], digits = 5, row.names = FALSE)
cat(sprintf("%d of %d checked tests agree.\n", sum(agrees & found$is_checked), sum(found$is_checked)))
if (!all(agrees) && !interactive()) quit(status = 1)
{% endautoescape %}
