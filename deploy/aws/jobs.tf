locals {
  namespace = "ragsynth"

  commands = merge(
    {
      evaluate = compact(["evaluate", var.golden_set, "--gate", "--label", "weekly"])
      prune    = ["prune", "--older-than", tostring(var.keep_days.runs)]
    },
    var.monitor ? { monitor = ["monitor", "${local.store}/traffic"] } : {},
  )

  environment = merge(
    {
      AWS_REGION                    = local.region
      RAGSYNTH_OUTPUTS              = local.store
      RAGSYNTH_SYSTEM               = var.name
      RAGSYNTH_JUDGE                = "bedrock/${var.judge}"
      RAGSYNTH_EMBEDDER             = "bedrock/${var.embedder}"
      RAGSYNTH_TARGET_URL           = var.target_url
      RAGSYNTH_CLOUDWATCH_NAMESPACE = local.namespace
    },
    var.target_key_secret_arn == null ? {} : {
      RAGSYNTH_TARGET_HEADERS = jsonencode({ Authorization = "Bearer $${RAG_API_KEY}" })
    },
    var.environment,
  )
}

resource "aws_ecs_cluster" "jobs" {
  name = var.name
}

resource "aws_cloudwatch_log_group" "jobs" {
  name              = "/ragsynth/${var.name}"
  retention_in_days = 90
}

resource "aws_ecs_task_definition" "job" {
  for_each                 = local.commands
  family                   = "${var.name}-${each.key}"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 1024
  memory                   = 2048
  task_role_arn            = aws_iam_role.this["task"].arn
  execution_role_arn       = aws_iam_role.this["execution"].arn

  container_definitions = jsonencode([{
    name        = "ragsynth"
    image       = var.image
    essential   = true
    command     = each.value
    environment = [for name, value in local.environment : { name = name, value = value }]
    secrets     = [for name, arn in local.secrets : { name = name, valueFrom = arn }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.jobs.name
        awslogs-region        = local.region
        awslogs-stream-prefix = each.key
      }
    }
  }])
}

resource "aws_scheduler_schedule" "job" {
  for_each            = local.commands
  name                = "${var.name}-${each.key}"
  schedule_expression = var.schedules[each.key]

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = aws_ecs_cluster.jobs.arn
    role_arn = aws_iam_role.this["schedule"].arn

    ecs_parameters {
      task_definition_arn = aws_ecs_task_definition.job[each.key].arn
      launch_type         = "FARGATE"

      network_configuration {
        subnets          = var.subnet_ids
        security_groups  = var.security_group_ids
        assign_public_ip = var.assign_public_ip
      }
    }
  }
}
