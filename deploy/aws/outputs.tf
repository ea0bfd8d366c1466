output "store" {
  description = "The value for --outputs."
  value       = local.store
}

output "kms_key_arn" {
  description = "Whoever else uses the store needs kms:Decrypt and kms:GenerateDataKey on this."
  value       = aws_kms_key.store.arn
}

output "alerts_topic_arn" {
  value = aws_sns_topic.alerts.arn
}

output "task_definition_arns" {
  value = { for job, task in aws_ecs_task_definition.job : job => task.arn }
}
