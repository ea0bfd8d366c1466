locals {
  # Between two runs there is no data, and an alarm then keeps the state that the last one gave it.
  low    = { metric = "faithfulness", statistic = "Minimum", test = "LessThanThreshold", limit = var.least_faithfulness, missing = "ignore", days = 1 }
  raised = { statistic = "Maximum", test = "GreaterThanThreshold", limit = 0, missing = "notBreaching", days = 1 }

  alarms = merge(
    {
      faithfulness = merge(local.low, { job = "evaluate", says = "The weekly run's faithfulness is low." })
      regression   = merge(local.raised, { job = "evaluate", metric = "Regression", says = "The weekly run regressed against its baseline." })
      failure      = merge(local.raised, { job = "evaluate", metric = "Failure", says = "The weekly run could not finish." })
      missed-run = {
        job  = "evaluate", metric = "DaysSinceRun", statistic = "Minimum", test = "GreaterThanThreshold", limit = var.late_after_days, missing = "breaching", days = 1
        says = "No evaluation has completed lately, or the daily prune, which reports that, has not run."
      }
    },
    var.monitor ? {
      traffic-faithfulness = merge(local.low, { job = "monitor", says = "Faithfulness is low in production." })
      missed-monitor = {
        job  = "monitor", metric = "Alert", statistic = "SampleCount", test = "LessThanThreshold", limit = 1, missing = "breaching", days = 2
        says = "The daily monitor has not finished for two days."
      }
    } : {},
  )
}

resource "aws_sns_topic" "alerts" {
  name = "${var.name}-alerts"
}

resource "aws_sns_topic_policy" "alerts" {
  arn = aws_sns_topic.alerts.arn

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "SNS:Publish"
      Resource  = aws_sns_topic.alerts.arn
      Principal = { Service = ["budgets.amazonaws.com", "cloudwatch.amazonaws.com"] }
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })
}

resource "aws_sns_topic_subscription" "email" {
  for_each  = toset(var.emails)
  topic_arn = aws_sns_topic.alerts.arn
  protocol  = "email"
  endpoint  = each.value
}

resource "aws_cloudwatch_metric_alarm" "this" {
  for_each            = local.alarms
  alarm_name          = "${var.name}-${each.key}"
  alarm_description   = each.value.says
  namespace           = local.namespace
  metric_name         = each.value.metric
  dimensions          = { Job = each.value.job, System = local.environment.RAGSYNTH_SYSTEM }
  statistic           = each.value.statistic
  comparison_operator = each.value.test
  threshold           = each.value.limit
  period              = 86400
  evaluation_periods  = each.value.days
  treat_missing_data  = each.value.missing
  alarm_actions       = [aws_sns_topic.alerts.arn]
}

resource "aws_budgets_budget" "monthly" {
  count        = var.monthly_budget == null ? 0 : 1
  name         = var.name
  budget_type  = "COST"
  limit_amount = tostring(var.monthly_budget)
  limit_unit   = "USD"
  time_unit    = "MONTHLY"
  depends_on   = [aws_sns_topic_policy.alerts]

  notification {
    notification_type         = "ACTUAL"
    comparison_operator       = "GREATER_THAN"
    threshold                 = 80
    threshold_type            = "PERCENTAGE"
    subscriber_sns_topic_arns = [aws_sns_topic.alerts.arn]
  }
}
