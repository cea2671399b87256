import java.io.BufferedReader;
import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import weka.classifiers.Classifier;
import weka.core.Instances;

/**
 * Arguments: an ARFF file, a classifier's class name, and a number of rounds.
 * Prints the best CPU seconds to fit and to predict every row, then the first thousand rows' probabilities.
 */
public class WekaTiming {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new BufferedReader(new FileReader(arguments[0])));
        data.setClassIndex(data.numAttributes() - 1);
        double[][] probabilities = new double[data.numInstances()][];
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long fit = Long.MAX_VALUE, predict = Long.MAX_VALUE;
        for (int round = 0; round < Integer.parseInt(arguments[2]); round++) {
            Classifier model = Classifier.forName(arguments[1], new String[0]);
            long start = clock.getCurrentThreadCpuTime();
            model.buildClassifier(data);
            long fitted = clock.getCurrentThreadCpuTime();
            for (int row = 0; row < probabilities.length; row++) {
                probabilities[row] = model.distributionForInstance(data.instance(row));
            }
            predict = Math.min(predict, clock.getCurrentThreadCpuTime() - fitted);
            fit = Math.min(fit, fitted - start);
        }
        System.out.println(fit / 1e9 + " " + predict / 1e9);
        for (int row = 0; row < Math.min(1000, probabilities.length); row++) {
            for (double probability : probabilities[row]) {
                System.out.print(probability + " ");
            }
        }
    }
}
