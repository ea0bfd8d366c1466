locals {
  secrets = merge(
    var.target_key_secret_arn == null ? {} : { RAG_API_KEY = var.target_key_secret_arn },
    var.secrets,
  )

  # A profile such as eu.MODEL sends a call on to that model in one of several regions.
  models = flatten([
    for id in [var.judge, var.embedder] :
    startswith(id, "arn:") ? [id] :
    can(regex("^(us|us-gov|eu|apac|jp|au|ca|global)\\.", id)) ? [
      "arn:${local.partition}:bedrock:${local.region}:${local.account}:inference-profile/${id}",
      "arn:${local.partition}:bedrock:*::foundation-model/${regex("^[^.]+\\.(.*)$", id)[0]}",
    ] : ["arn:${local.partition}:bedrock:${local.region}::foundation-model/${id}"]
  ])
}

resource "aws_iam_role" "this" {
  for_each = { task = "ecs-tasks", execution = "ecs-tasks", schedule = "scheduler" }
  name     = "${var.name}-${each.key}"

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "${each.value}.amazonaws.com" }
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })
}

# What ragsynth itself may do.
data "aws_iam_policy_document" "task" {
  statement {
    actions   = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
    resources = ["${aws_s3_bucket.store.arn}/${var.prefix}/*"]
  }

  statement {
    actions   = ["s3:ListBucket"]
    resources = [aws_s3_bucket.store.arn]

    # A request for a missing object has no prefix, and must get 404 and not 403.
    condition {
      test     = "StringLikeIfExists"
      variable = "s3:prefix"
      values   = ["${var.prefix}/*"]
    }
  }

  statement {
    actions   = ["kms:Decrypt", "kms:GenerateDataKey"]
    resources = [aws_kms_key.store.arn]
  }

  statement {
    actions   = ["bedrock:InvokeModel"]
    resources = local.models
  }

  statement {
    actions   = ["cloudwatch:PutMetricData"]
    resources = ["*"] # the action takes no resource

    condition {
      test     = "StringEquals"
      variable = "cloudwatch:namespace"
      values   = [local.namespace]
    }
  }
}

# What Fargate may do to start it.
data "aws_iam_policy_document" "execution" {
  statement {
    actions   = ["logs:CreateLogStream", "logs:PutLogEvents"]
    resources = ["${aws_cloudwatch_log_group.jobs.arn}:*"]
  }

  dynamic "statement" {
    for_each = length(local.secrets) > 0 ? [1] : []

    content {
      actions = ["secretsmanager:GetSecretValue"]
      # After its seventh part, an ARN for ECS may name a key within the secret.
      resources = [for arn in values(local.secrets) : join(":", slice(split(":", arn), 0, 7))]
    }
  }

  dynamic "statement" {
    for_each = length(var.image_repository_arns) > 0 ? {
      "ecr:GetAuthorizationToken"       = ["*"]
      "ecr:BatchCheckLayerAvailability" = var.image_repository_arns
      "ecr:BatchGetImage"               = var.image_repository_arns
      "ecr:GetDownloadUrlForLayer"      = var.image_repository_arns
    } : {}

    content {
      actions   = [statement.key]
      resources = statement.value
    }
  }
}

data "aws_iam_policy_document" "schedule" {
  statement {
    actions   = ["ecs:RunTask"]
    resources = [for task in aws_ecs_task_definition.job : task.arn]

    condition {
      test     = "ArnEquals"
      variable = "ecs:cluster"
      values   = [aws_ecs_cluster.jobs.arn]
    }
  }

  statement {
    actions   = ["iam:PassRole"]
    resources = [aws_iam_role.this["task"].arn, aws_iam_role.this["execution"].arn]
  }
}

resource "aws_iam_role_policy" "this" {
  for_each = {
    task      = data.aws_iam_policy_document.task.json
    execution = data.aws_iam_policy_document.execution.json
    schedule  = data.aws_iam_policy_document.schedule.json
  }
  name   = each.key
  role   = aws_iam_role.this[each.key].id
  policy = each.value
}
