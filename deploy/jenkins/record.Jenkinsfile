// Records each build's results. A test runs the `grinder record` line with Jenkins' variables; this file has not been
// run on a Jenkins server. The node needs `grinder` in its PATH.
pipeline {
    agent any
    environment {
        GRINDER_SERVER = 'https://grinder.example.org:7420'
    }
    stages {
        stage('Test') {
            steps {
                sh './run-tests --junit-dir reports'
            }
        }
    }
    post {
        always {
            // Secret text, from: grinder token create jenkins --role recorder --project NAME --main-branch
            // A job that builds untrusted changes should have a token without --main-branch.
            withCredentials([string(credentialsId: 'grinder-recorder', variable: 'GRINDER_TOKEN')]) {
                // An absent coordinator must not turn the build red.
                catchError(buildResult: null, stageResult: 'UNSTABLE') {
                    sh 'grinder record --partial reports'
                }
            }
        }
    }
}
