// Lets a change pass if its failed cases are not its fault. A test runs the `grinder triage` line with Jenkins' variables;
// this file has not been run on a Jenkins server. The job needs `grinder` in its PATH, and an admin runs once:
//   grinder target put unit --git URL --ref main --triage-ref 'refs/pull/*/head' -- COMMAND
//   grinder token create changes --role trigger --project PROJECT
// Have the job build the pull request's own revision. No agent can fetch a merge that only this node has.
pipeline {
    agent any
    environment {
        GRINDER_SERVER = 'https://grinder.example.org:7420'
        GRINDER_TOKEN = credentials('grinder-changes')
    }
    stages {
        stage('Test') {
            when { changeRequest() }
            steps {
                sh 'status=0; ./run-tests --junit-dir reports || status=$?; grinder triage reports --exit-code $status --target unit --markdown >triage.md'
            }
            post {
                always { archiveArtifacts artifacts: 'triage.md', allowEmptyArchive: true }
            }
        }
    }
}
